# routines-7006457 on source, value: arguments[0][1][0, 0]: -6, expected -8. 2 absolute, 0.25 relative; in 87 of 100 elements, by at most 15
def f(a, b):
    v4 = a
    b[a] = v4

def inputs(call):
    shape = (10, 10)
    a = draw(0, shape, 'int64').T
    b = draw(0, shape, 'int64')
    return locals()
