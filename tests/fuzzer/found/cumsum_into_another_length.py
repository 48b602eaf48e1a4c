def f(c):
    np.cumsum(0, out=c)

def inputs(call):
    shape = call
    c = draw(0, shape, 'int64')
    return locals()
