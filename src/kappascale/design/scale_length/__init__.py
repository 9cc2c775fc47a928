"""How many steps should an ordered scale have?"""
