def f(a, b):
    v4 = a
    b[a] = v4

def inputs(call):
    shape = (10, 10)
    a = draw(0, shape, 'int64').T
    b = draw(0, shape, 'int64')
    return locals()
