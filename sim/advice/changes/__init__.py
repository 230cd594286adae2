"""What should be built, and in which order?"""
