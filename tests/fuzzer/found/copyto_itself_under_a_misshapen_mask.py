def f(b, c):
    v4 = c
    np.copyto(v4, v4, where=b == 0)

def inputs(call):
    shape = (0, (0, 0))[call]
    b = draw(0, shape, 'float32')
    c = draw(0, 0, 'float32')
    return locals()
