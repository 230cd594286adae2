"""When does the work end, and what does it cost?"""
