def f(b):
    v3 = np.eye(0)
    np.cumsum(b, out=v3)

def inputs(call):
    b = 0
    return locals()
