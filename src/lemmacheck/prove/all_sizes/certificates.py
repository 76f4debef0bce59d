def linear_system(context, gap):
    return None
