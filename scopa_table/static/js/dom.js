// Describe elements with h(), and let patch() make the document match. A string only ever becomes
// a text node, so nothing that a person typed is read as markup.

const drawn = new WeakMap();

/** `name` is a tag with its classes, as in "p.note". An element with `focus` takes it when new. */
export function h(name, props, ...children) {
  const [tag, ...classes] = name.split(".");
  const { key, focus, is = {}, ...rest } = props ?? {};
  classes.push(...Object.keys(is).filter((each) => is[each]));
  return { tag, key, focus, props: { class: classes.join(" ") || null, ...rest }, children };
}

function setProp(element, name, value) {
  if (name.startsWith("on") || name === "checked") element[name] = value ?? null;
  else if (name.startsWith("--")) element.style.setProperty(name, value ?? null);
  else if (value == null || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else element.setAttribute(name, value);
}

function fill(node, wanted) {
  const before = drawn.get(node);
  drawn.set(node, wanted);
  if (!wanted.tag) {
    if (node.data !== wanted.text) node.data = wanted.text;
    return;
  }
  for (const name of Object.keys({ ...before?.props, ...wanted.props })) {
    const value = wanted.props[name];
    if (value !== before?.props[name] || name === "checked") setProp(node, name, value);
  }
  patch(node, wanted.children);
  if (wanted.focus && !before) queueMicrotask(() => node.focus({ preventScroll: true }));
}

/** Nodes of the same tag and key are kept, and so are their focus and what was typed in them. */
export function patch(parent, children) {
  const wanted = [children]
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child.tag ? child : { text: String(child) }));
  const spare = [...parent.childNodes];
  const nodes = wanted.map(({ tag, key }) => {
    const at = spare.findIndex(
      (node) => drawn.get(node).tag === tag && drawn.get(node).key === key,
    );
    if (at >= 0) return spare.splice(at, 1)[0];
    return tag ? document.createElement(tag) : document.createTextNode("");
  });
  spare.forEach((node) => node.remove());
  nodes.forEach((node, at) => {
    fill(node, wanted[at]);
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}
