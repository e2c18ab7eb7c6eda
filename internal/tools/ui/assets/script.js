// The address's fragment holds the filters and, in a replay, the open resource, so that both survive a reload.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const fragment = () => new URLSearchParams(location.hash.slice(1));
const facets = ["state", "project", "kind"];

// A large replay's views come compressed. They were escaped as they were rendered, like any others.
async function unpack(main) {
  const binary = atob(main.dataset.packed.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(binary, (char) => char.charCodeAt(0));
  main.innerHTML = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  delete main.dataset.packed;
}
if (one("main").dataset.packed) await unpack(one("main"));

const form = one("#filters");
const title = document.title;
let lastOpened = null;
// A resource's view carries the filters along, for the way back.
let lastFilters = filtersIn(fragment());

function filtersIn(params) {
  return new URLSearchParams([...params].filter(([name, value]) => value && name !== "resource"));
}

const texts = new WeakMap();
function textOf(item) {
  if (!texts.has(item)) {
    const copy = item.cloneNode(true);
    for (const button of all("button", copy)) button.remove();
    texts.set(item, `${copy.textContent} ${item.dataset.people ?? ""}`.toLowerCase());
  }
  return texts.get(item);
}

function filter() {
  const wanted = Object.fromEntries(new FormData(form));
  const words = wanted.text.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (item) =>
    facets.every((facet) => !wanted[facet] || item.dataset[facet].split(" ").includes(wanted[facet])) &&
    words.every((word) => textOf(item).includes(word));
  for (const section of all("[data-limit]")) {
    const items = all("[data-state]", section);
    const limit = Number(section.dataset.limit);
    let found = 0;
    for (const item of items) item.hidden = !matches(item) || ++found > limit;
    section.hidden = found === 0;
    one("output", section).value = found === items.length ? found : `${found} of ${items.length}`;
    Object.assign(one("[data-more]", section), { hidden: found <= limit, textContent: `Show more (${found - limit} left)` });
  }
  one("#no-match").hidden = !one("#resources").hidden;
  lastFilters = filtersIn(Object.entries(wanted));
}

function applyFilters() {
  filter();
  history.replaceState(null, "", `#${lastFilters}`);
}

function showResource(view) {
  one("#detail").replaceChildren(view.content.cloneNode(true));
  lastFilters = filtersIn(fragment());
  lastOpened = view.dataset.resource;
  document.title = `${lastOpened} · Holdfast`;
  one("#detail h1").focus();
  scrollTo(0, 0);
}

// A link may ask for what nothing on this page has. That becomes a choice too, so that it is seen to match nothing.
function choose(name, value) {
  const select = one(`select[name=${name}]`, form);
  if (select) {
    if (![...select.options].some((option) => option.value === value)) select.add(new Option(value, value));
    select.value = value;
    return;
  }
  let radio = all("[type=radio]", form).find((choice) => choice.value === value);
  if (!radio) {
    radio = Object.assign(document.createElement("input"), { type: "radio", name, value });
    one("fieldset", form).appendChild(document.createElement("label")).append(radio, `${value} 0`);
  }
  radio.checked = true;
}

function keepFilters(link) {
  const resource = new URLSearchParams(link.hash.slice(1)).get("resource");
  if (!lastFilters.size || !(link.id === "back" || link.href.includes("resource="))) return;
  link.href = `${link.getAttribute("href").split("#")[0]}#${new URLSearchParams([...(resource ? [["resource", resource]] : []), ...lastFilters])}`;
}

function showOverview(wanted) {
  one("#detail").replaceChildren();
  document.title = title;
  // A link to a resource that this page lacks becomes a search for it.
  form.elements.text.value = wanted.get("text") ?? wanted.get("resource") ?? "";
  choose("state", wanted.get("state") ?? "");
  for (const select of all("select", form)) choose(select.name, wanted.get(select.name) ?? "");
  filter();
  all("#resources a").find((link) => link.textContent === lastOpened)?.focus();
}

function route() {
  const wanted = fragment();
  const view = all("template").find((template) => template.dataset.resource === wanted.get("resource"));
  one("#overview").hidden = Boolean(view);
  if (view) showResource(view);
  else showOverview(wanted);
}

function clearFilters() {
  showOverview(new URLSearchParams());
  applyFilters();
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

function showMore(section) {
  const shown = Number(section.dataset.limit);
  section.dataset.limit = shown + 1000;
  filter();
  one("summary, a", all("[data-state]:not([hidden])", section)[shown]).focus();
}

function step(by) {
  const stops = all("summary, td a").filter((stop) => stop.checkVisibility());
  stops[Math.max(stops.indexOf(document.activeElement) + by, 0)]?.focus();
}

const keys = {
  "/": () => one("[type=search]")?.focus(),
  j: () => step(1),
  k: () => step(-1),
  Escape: () => (one("#back") ? one("#back").click() : form && clearFilters()),
};

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=radio]), select") && event.key !== "Escape";
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

addEventListener("click", ({ target }) => {
  if (target.closest("a")) keepFilters(target.closest("a"));
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-more]")) showMore(target.closest("section"));
});

if (form) {
  form.addEventListener("input", applyFilters);
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    clearFilters();
    form.elements.text.focus();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.elements.text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    one("#resources tr:not([hidden]) a")?.focus();
  });
  addEventListener("hashchange", route);
  route();
}
document.body.classList.add("ready");
