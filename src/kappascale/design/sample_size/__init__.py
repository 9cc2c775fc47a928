"""How many subjects and raters does a study need?"""
