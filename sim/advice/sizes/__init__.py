"""How many GPUs should the job have?"""
