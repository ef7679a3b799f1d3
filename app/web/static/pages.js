// Charts, live regions and conveniences for forms. Every form also works without this.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const { dataset: page } = document.body;

// Charts

let plotly;
const loadPlotly = () => (plotly ??= new Promise((onload, onerror) => {
  document.head.append(Object.assign(document.createElement("script"), { src: page.plotly, onload, onerror }));
}));
const axis = { gridcolor: "#e9edf0", linecolor: "#b4c3cd", zerolinecolor: "#b4c3cd", automargin: true, title: { standoff: 8 } };
const corner = { gridcolor: "#dde3e7", linecolor: "#8796a1" };
const template = { layout: {
  font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#33424d" },
  margin: { l: 10, r: 10, t: 10, b: 10 },
  legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
  separators: ".",
  hoverlabel: { namelength: -1 },
  // A finger on a chart should scroll the page.
  dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  xaxis: axis, yaxis: axis, ternary: { aaxis: corner, baxis: corner, caxis: corner },
} };

async function draw(root) {
  for (const box of all(".chart", root)) {
    await loadPlotly();
    if (!box.isConnected) return;
    const { data, layout } = JSON.parse(box.nextElementSibling.textContent);
    await Plotly.newPlot(box, data, { ...layout, template }, { responsive: true, displayModeBar: false });
  }
}

// Regions that are fetched again

const served = new Map(all("[data-live]").map((region) => [region.id, region.innerHTML]));

async function fetchPage(address, signal) {
  const response = await fetch(address, { headers: { "X-Refresh": "1" }, signal });
  if (response.redirected) location.reload();
  if (response.redirected || response.status >= 500) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

const FOCUSABLE = "a, button, summary, input, select, textarea, [tabindex]";
const TYPED = "input:not([type=hidden]), select, textarea";
const identity = (each) => [each.tagName, each.name, each.getAttribute("href") ?? each.ariaLabel ?? each.textContent].join();

// The focus, what was typed and how far a table was scrolled outlast the refresh.
function replace(region, html) {
  const active = document.activeElement, twins = () => all(FOCUSABLE, region).filter((each) => identity(each) === identity(active));
  const place = twins().indexOf(active);
  const typed = new Map(all(TYPED, region).filter((each) => each.value !== each.defaultValue).map((each) => [each.name, each.value]));
  const scrolled = all(".scroll", region).map((box) => [box.scrollLeft, box.scrollTop]);
  const opened = new Set(all("details[open] > summary", region).map(identity));
  all(".js-plotly-plot", region).forEach((box) => Plotly.purge(box));
  region.innerHTML = html;
  all(TYPED, region).filter((each) => typed.has(each.name)).forEach((each) => { each.value = typed.get(each.name); });
  all("summary", region).filter((each) => opened.has(identity(each))).forEach((each) => { each.parentElement.open = true; });
  all(".scroll", region).forEach((box, i) => box.scrollTo(...(scrolled[i] ?? [0, 0])));
  if (place >= 0) {
    const twin = twins()[place] ?? twins()[0] ?? Object.assign(region, { tabIndex: -1 });
    twin.focus({ preventScroll: true });
    if (typeof active.selectionStart === "number") twin.setSelectionRange?.(active.selectionStart, active.selectionEnd);
  }
  draw(region);
}

// With no contact, nothing on the page may claim to be current. It is all fetched again afterwards.
function warnOffline(words) {
  Object.assign(document.getElementById("offline"), { textContent: words, hidden: !words });
  document.body.classList.toggle("no-contact", Boolean(words));
  if (!words) return;
  all("[data-current]").forEach((claim) => { claim.textContent = "Not current"; });
  served.forEach((_, id) => served.set(id, null));
  page.stamp = "";
}

let heardAt = Date.now();
async function keepFresh() {
  try {
    const signal = AbortSignal.timeout(10000);
    const answer = await fetch("/stamp", { signal });
    if (!answer.ok) throw new Error(answer.statusText);
    if (await answer.text() !== page.stamp) {
      const address = location.href, fresh = await fetchPage(address, AbortSignal.timeout(30000));
      // Shares that were moved meanwhile have an answer of their own on its way.
      if (address === location.href && !document.querySelector("[data-live][aria-busy=true]")) {
        for (const [id, shown] of served) {
          const html = fresh.getElementById(id)?.innerHTML ?? shown;
          if (html !== shown) replace(document.getElementById(id), html);
          served.set(id, html);
        }
        page.stamp = fresh.body.dataset.stamp;
      }
    }
    heardAt = Date.now();
    warnOffline("");
  } catch {
    const seconds = Math.round((Date.now() - heardAt) / 1000);
    const age = seconds < 120 ? "a moment" : `${Math.round(seconds / 60)} minutes`;
    if (seconds > 3) warnOffline(`No contact with ashcast for ${age}. What you see may be out of date.`);
  }
  setTimeout(keepFresh, document.hidden ? 5000 : 700);
}

let asking, waiting;
function askAgain(form) {
  const result = document.getElementById(form.dataset.result);
  result.ariaBusy = "true";
  clearTimeout(waiting);
  asking?.abort();
  waiting = setTimeout(async () => {
    const address = `${form.action}?${new URLSearchParams(new FormData(form))}`;
    const { signal } = (asking = new AbortController());
    try {
      const fresh = await fetchPage(address, signal);
      served.set(result.id, fresh.getElementById(result.id).innerHTML);
      replace(result, served.get(result.id));
      for (const field of all(".field", form)) {
        const input = field.querySelector("[id]"), twin = fresh.getElementById(input.id);
        input.ariaInvalid = twin?.ariaInvalid ?? null;
        field.querySelector(".fault")?.remove();
        field.append(...all(".fault", twin?.closest(".field") ?? field));
      }
      history.replaceState(null, "", address);
      result.ariaBusy = "false";
      warnOffline("");
    } catch {
      if (signal.aborted) return;
      warnOffline("No contact with ashcast. The prediction shown is not for these shares.");
      history.replaceState(null, "", address);
      result.ariaBusy = "false";
    }
  }, 150);
}

// Forms

const numberIn = (input) => Number(input.value.replace(",", ".")) || 0;
const cellsOf = (line) => all("input[name]", line);

function showTotal(form) {
  const output = form.querySelector(".total");
  const total = all(".number input:not([name=heating_rate_c_min])", form).reduce((sum, input) => sum + numberIn(input), 0);
  output.value = total ? `Total ${+total.toFixed(2)} ${output.dataset.unit}` : "";
}

function addLine(grid) {
  const number = grid.children.length;
  if (number >= grid.dataset.most) return;
  const line = grid.lastElementChild.cloneNode(true);
  all(".fault", line).forEach((fault) => fault.remove());
  for (const field of all(".field", line)) {
    const input = field.querySelector("[name]"), label = field.querySelector("label");
    input.id = input.name = label.htmlFor = input.name.replace(/\d+$/, number);
    label.firstChild.data = label.firstChild.data.replace(/\d+$/, number + 1);
    input.ariaInvalid = null;
    if (input.tagName === "INPUT") input.value = "";
  }
  for (const slider of all("[type=range]", line)) Object.assign(slider, { value: 0, ariaLabel: `Move share ${number + 1}` });
  grid.append(line);
}

// The other shares keep their proportions, and make up the rest.
function balance(grid, moved) {
  const share = (line) => cellsOf(line)[1];
  const others = [...grid.children].filter((line) => line !== moved && cellsOf(line)[0].value.trim()).map(share);
  const weights = others.some(numberIn) ? others.map(numberIn) : others.map(() => 1);
  let left = 100 - numberIn(share(moved)), weight = weights.reduce((a, b) => a + b, 0);
  others.forEach((input, i) => {
    input.value = +(weight > 1e-9 ? Math.max(0, left) * weights[i] / weight : 0).toFixed(2);
    left -= numberIn(input);
    weight -= weights[i];
  });
}

const typedShares = new Set();
function moveShares(grid, input) {
  const line = input.closest(".line"), [material, share] = cellsOf(line);
  const named = [...grid.children].filter((each) => cellsOf(each)[0].value.trim());
  if (input.type === "range") share.value = input.value;
  // A share that was typed stays as typed, until a slider moves.
  if (input.type === "range") typedShares.clear();
  else if (input === share) typedShares.add(line);
  const isPair = input === share && named.length === 2 && named.some((each) => !typedShares.has(each));
  if (material.value.trim() && (input.type === "range" || isPair)) balance(grid, line);
  for (const each of grid.children) each.querySelector("[type=range]").value = numberIn(cellsOf(each)[1]);
}

function nameAims(form) {
  for (const option of all("#aim [value^='material.']", form)) {
    const name = form.elements[option.value]?.value.trim();
    option.hidden = !name;
    if (name) option.text = `Share of ${name}`;
  }
}

async function suggest(input) {
  const asked = input.value, query = new URLSearchParams({ of: input.list.id.split("-")[0], q: asked });
  const names = await fetch(`/names?${query}`).then((answer) => answer.json()).catch(() => []);
  if (input.value === asked) input.list.replaceChildren(...names.map((name) => new Option(name)));
}

function changed(input) {
  const { form } = input, grid = input.closest("[data-grid]");
  if (grid && cellsOf(grid.lastElementChild).some((cell) => cell.value)) addLine(grid);
  if (grid?.matches(".shares")) moveShares(grid, input);
  if (form.matches("[data-total]")) showTotal(form);
  if (input.dataset.limit) {
    const tooBig = [...input.files].reduce((sum, file) => sum + file.size, 0) > input.dataset.limit;
    input.setCustomValidity(tooBig ? `That is more than ${input.dataset.limit / 1e6} MB.` : "");
  }
  nameAims(form);
}

const offersNames = (input) => input.list?.id.endsWith("-names");
addEventListener("focusin", ({ target }) => offersNames(target) && suggest(target));
addEventListener("input", ({ target }) => {
  changed(target);
  if (offersNames(target)) suggest(target);
  else if (target.form.dataset.result) askAgain(target.form);
});
addEventListener("change", ({ target }) => offersNames(target) && target.form.dataset.result && askAgain(target.form));

addEventListener("click", ({ target }) => {
  if (target.matches("[data-tick-all]")) all("[type=checkbox]", target.form).forEach((box) => { box.checked = true; });
});

// Cells copied from a spreadsheet spread over the fields from the cursor on.
addEventListener("paste", (event) => {
  const input = event.target, text = event.clipboardData.getData("text").replace(/\r?\n$/, "");
  const holder = input.closest?.("[data-grid], [data-strip]");
  if (!holder || input.tagName !== "INPUT" || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  const rows = text.split(/\r?\n/).map((row) => row.split("\t").map((cell) => cell.trim()));
  const isGrid = holder.matches("[data-grid]"), first = isGrid ? input.closest(".line") : holder;
  const column = cellsOf(first).indexOf(input), top = isGrid ? [...holder.children].indexOf(first) : 0;
  const lines = isGrid || rows.some((row) => row.length > 1) ? rows : [rows.flat()];
  const room = cellsOf(first).length - column;
  if (lines.some((row) => row.slice(room).some(Boolean)) || top + lines.length > (holder.dataset.most ?? 1)) {
    alert("These cells do not fit here. For a whole table, use “Upload or paste”.");
    return;
  }
  lines.forEach((row, i) => {
    if (isGrid && !holder.children[top + i]) addLine(holder);
    const cells = cellsOf(isGrid ? holder.children[top + i] : holder).slice(column);
    row.slice(0, room).forEach((value, j) => { cells[j].value = value; });
  });
  input.dispatchEvent(new Event("input", { bubbles: true }));
});

// A second press, while the first is under way, must not do the thing twice.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.submitter?.value.startsWith("faulty")) return;
  if (form.ariaBusy === "true") event.preventDefault();
  // The shares may have moved on since this form was drawn. The server then shows them again first.
  const trial = form.matches("[data-saves]") && document.querySelector("form[data-result]");
  if (trial) {
    const recipe = /^(material\.|share\.|basis$)/;
    all("[type=hidden]", form).filter((each) => recipe.test(each.name)).forEach((each) => each.remove());
    for (const [name, value] of new FormData(trial)) {
      if (recipe.test(name)) form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
  }
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => all("form[aria-busy]").forEach((form) => { form.ariaBusy = null; }));

all("[data-total]").forEach(showTotal);
all("form").forEach(nameAims);
draw(document);
if (document.querySelector("main [data-live]")) keepFresh();
