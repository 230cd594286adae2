"""What should be set today?"""
