def f(c, k):
    v3 = c.reshape(-1, 1)
    v4 = np.diff(v3)
    v5 = v4[k:]
    return v5

def inputs(call):
    shape = call
    k = call
    a = draw(0, shape, 'uint32')
    c = a
    return locals()
