// Small comforts for pages that the server has already rendered: local times,
// live updates, filtering, and buttons that ask first.

const formats = {
  date: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }),
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: "medium" }),
};

function localise(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = formats[time.className].format(new Date(time.dateTime));
  }
}

function filter(root) {
  const wanted = document.querySelector("[data-filter]")?.value.trim().toLowerCase() ?? "";
  for (const item of root.querySelectorAll("[data-name]")) {
    item.hidden = !item.dataset.name.toLowerCase().includes(wanted);
  }
}

// morph changes only what differs, so focus, typing and a click in progress survive an update.
function morph(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeName !== wanted.nodeName || node.nodeType !== Node.ELEMENT_NODE) {
    node.replaceWith(wanted);
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const children = [...node.childNodes];
  const wantedChildren = [...wanted.childNodes];
  wantedChildren.forEach((child, i) => (children[i] ? morph(children[i], child) : node.append(child)));
  children.slice(wantedChildren.length).forEach((child) => child.remove());
}

async function refresh(live) {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const wanted = page.getElementById("live");
  if (!response.ok || !wanted) throw new Error("not the same page");
  localise(wanted);
  filter(wanted);
  morph(live, wanted);
  document.title = page.title;
}

async function follow(live) {
  const stale = document.getElementById("stale");
  while (live?.dataset.live) {
    await new Promise((resolve) => setTimeout(resolve, Number(live.dataset.live)));
    stale.hidden = await refresh(live).then(() => true, () => false);
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-filter]")) filter(document);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  for (const input of form.querySelectorAll("[data-zoned]")) {
    form.elements[input.dataset.zoned].value = input.value && new Date(input.value).toISOString();
  }
});

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-print]")) print();
  if (target.matches("[data-all]")) target.form.querySelectorAll("[type=checkbox]").forEach((box) => (box.checked = true));
  if (target.matches("[data-back]")) history.back();
  if (target.matches("[data-copy]")) {
    const source = document.getElementById(target.dataset.copy);
    getSelection().selectAllChildren(source);
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
  }
});

localise(document);
document.querySelector("[data-zone]")?.replaceChildren(formats.date.resolvedOptions().timeZone);
follow(document.getElementById("live"));
