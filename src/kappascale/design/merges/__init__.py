"""Which categories should become one?"""
