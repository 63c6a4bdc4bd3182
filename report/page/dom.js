// Builds elements. Strings only ever become text nodes; the page's policy forbids parsing markup.

const byId = (id) => document.getElementById(id);

function append(node, child) {
  if (Array.isArray(child)) child.forEach((each) => append(node, each));
  else if (child) node.append(child);
  return node;
}

/** Children may nest in arrays. Those that are empty, false or missing are left out. */
function fill(node, ...children) {
  node.replaceChildren();
  return append(node, children);
}

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  return append(node, children);
}

const html = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const faint = (...children) => html("span", { class: "faint" }, children);

function table(titles, rows) {
  const row = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell) => html(tag, {}, cell)),
    );
  return html(
    "table",
    {},
    titles.length > 0 && html("thead", {}, row("th", titles)),
    html(
      "tbody",
      {},
      rows.map((cells) => row("td", cells)),
    ),
  );
}

/** A list that shows its first items, and more on request. */
function foldedList(items, shown, render, { inline = false, kind } = {}) {
  const batch = 200;
  const list = html(inline ? "span" : "ul", { class: inline ? "commas" : kind });
  const entry = (content) => html(inline ? "span" : "li", {}, content);
  const extend = (from, to) => {
    list.append(...items.slice(from, to).map((item) => entry(render(item))));
    if (to >= items.length) return;
    const click = () => {
      more.remove();
      extend(to, to + batch);
      // The keyboard carries on where the button was.
      list.children[to].tabIndex = -1;
      list.children[to].focus();
    };
    const label = `${formatCount(items.length - to)} more`;
    const more = entry(html("button", { type: "button", class: "more", click }, label));
    list.append(more);
  };
  extend(0, shown);
  return list;
}
