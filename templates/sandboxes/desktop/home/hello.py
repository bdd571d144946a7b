import tkinter as tk
from tkinter import ttk

window = tk.Tk()
window.title("Hello")
name = tk.StringVar(value="world")
greeting = ttk.Label(window, font=("sans-serif", 18))


def greet():
    greeting["text"] = f"Hello, {name.get()}!"


greeting.pack(padx=48, pady=(32, 16))
ttk.Entry(window, textvariable=name).pack()
ttk.Button(window, text="Greet", command=greet).pack(pady=(16, 32))
greet()
window.mainloop()
