import DOMPurify from "dompurify";

const words = (list: string) => list.trim().split(/\s+/);

const TAGS = words(`
  a abbr b big blockquote br caption center cite code col colgroup dd del details div dl dt em
  figcaption figure font h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp small span
  strike strong sub summary sup table tbody td tfoot th thead tr tt u ul var`);
const ATTRIBUTES = words(`
  align alt class color colspan dir height href id lang name open reversed rowspan src start style
  title valign width`);
/** None of these can load anything, or place anything outside the text's own box. */
const STYLES = words(`
  background-color border border-left border-radius color float font-size font-style font-weight
  height max-width padding text-align text-decoration vertical-align width`);
const CLASSES = /^(alert(-(info|success|warning|danger))?|language-[\w+#-]+)$/;
const ADDRESSES = /^(?:(?:https?|mailto|attachment):|[^:]*(?:[/?#]|$))/i;

/**
 * Makes HTML from a sandbox fit for the app's page: no scripts, forms, style sheets or ids. An id
 * becomes `data-anchor`. An image's address becomes `data-source`, so nothing loads unasked.
 */
export function sanitize(html: string): DocumentFragment {
  const clean = DOMPurify.sanitize(html, {
    ALLOWED_TAGS: TAGS,
    ALLOWED_ATTR: ATTRIBUTES,
    ALLOWED_URI_REGEXP: ADDRESSES,
    ADD_URI_SAFE_ATTR: ["style"],
    ALLOW_ARIA_ATTR: false,
    ALLOW_DATA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });
  const fragment = clean ?? new DocumentFragment();
  for (const element of fragment.querySelectorAll<HTMLElement>("*")) {
    rename(element, "name", "data-anchor");
    rename(element, "id", "data-anchor");
    rename(element, "src", "data-source");
    const classes = [...element.classList].filter((name) => CLASSES.test(name));
    element.removeAttribute("class");
    if (classes.length > 0) element.classList.add(...classes);
    if (element.hasAttribute("style")) restyle(element);
  }
  return fragment;
}

function rename(element: Element, from: string, to: string): void {
  const value = element.getAttribute(from);
  if (value === null) return;
  element.removeAttribute(from);
  element.setAttribute(to, value);
}

function restyle(element: HTMLElement): void {
  const { style } = document.createElement("span");
  style.cssText = element.getAttribute("style") ?? "";
  element.removeAttribute("style");
  for (const name of STYLES) element.style.setProperty(name, style.getPropertyValue(name));
  // Whoever sets only a background expects dark text on it, whatever the theme.
  if (style.backgroundColor && !style.color) element.classList.add("on-own-background");
}
