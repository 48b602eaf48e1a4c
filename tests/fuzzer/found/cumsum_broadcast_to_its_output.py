def f(b):
    v3 = np.eye(2, 5)
    np.cumsum(b, 1, out=v3)
    return v3

def inputs(call):
    b = draw(call, (1, 5), 'float64')
    return locals()
