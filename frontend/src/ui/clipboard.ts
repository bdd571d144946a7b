/** Puts `text` on the clipboard, also over plain HTTP, where there is no Clipboard API. */
export async function copyText(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const fill = (event: ClipboardEvent) => {
    // An editor or a terminal that has the focus would copy its own selection.
    event.stopPropagation();
    event.preventDefault();
    event.clipboardData?.setData("text/plain", text);
  };
  addEventListener("copy", fill, true);
  const isCopied = document.execCommand("copy");
  removeEventListener("copy", fill, true);
  if (!isCopied) throw new Error("The browser keeps its clipboard from this page.");
}
