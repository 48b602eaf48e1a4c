def f(y):
    return abs(y)

def inputs(call):
    y = (-2 ** 63, 0)[call]
    return locals()
