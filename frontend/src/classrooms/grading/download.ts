/** Hands a file to the browser, which streams it to the disk and shows the progress. */
export function download(href: string, name = ""): void {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
