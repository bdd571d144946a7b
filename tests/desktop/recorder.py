"""Runs in a sandbox: a window that appends its input to a file, an event a line."""

import sys
import tkinter


def record(*words):
    with open(sys.argv[1], "a") as log:
        print(*words, file=log)


window = tkinter.Tk()
window.title("Recorder é日本")
window.geometry("400x300")
window.configure(background="#ff8000")
window.bind("<Button>", lambda e: record("down", e.num, e.x, e.y, *["ctrl"] * (e.state >> 2 & 1)))
window.bind("<Double-1>", lambda e: record("double"))
window.bind("<ButtonRelease-1>", lambda e: record("up", e.x, e.y))
window.bind("<Key>", lambda e: record("key", e.keysym))
window.bind("<KeyRelease-Alt_L>", lambda e: record("released", e.keysym))
window.mainloop()
