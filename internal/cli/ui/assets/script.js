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
let lastFilters = "#";

function filter() {
  const wanted = Object.fromEntries(new FormData(form));
  const words = wanted.text.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (item) =>
    facets.every((facet) => !wanted[facet] || item.dataset[facet] === wanted[facet]) &&
    words.every((word) => item.textContent.toLowerCase().includes(word));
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
  lastFilters = "#" + new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
}

function applyFilters() {
  filter();
  history.replaceState(null, "", lastFilters);
}

function showResource(view) {
  one("#detail").replaceChildren(view.content.cloneNode(true));
  one("#back").setAttribute("href", lastFilters);
  lastOpened = view.dataset.resource;
  document.title = `${lastOpened} · Holdfast`;
  one("#detail h1").focus();
  scrollTo(0, 0);
}

function showOverview(wanted) {
  one("#detail").replaceChildren();
  document.title = title;
  // A link to a resource that this page lacks becomes a search for it.
  form.elements.text.value = wanted.get("text") ?? wanted.get("resource") ?? "";
  const offered = (choices, name) => choices.find((choice) => choice.value === wanted.get(name)) ?? choices[0];
  offered(all("[type=radio]", form), "state").checked = true;
  for (const select of all("select", form)) offered([...select.options], select.name).selected = true;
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
  "/": () => form?.elements.text.focus(),
  j: () => step(1),
  k: () => step(-1),
  Escape: () => (one("#back") ? one("#back").click() : form && clearFilters()),
};

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input[type=search], select") && event.key !== "Escape";
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

addEventListener("click", ({ target }) => {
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
