"use strict";
// Labels reach the page only as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 100; // contexts drawn at a time
const FIRST_SIGHT = 40; // contexts unfolded at the start
const BRANCHES = 8; // longer contexts listed before "more"
const FEW = 4; // responses listed before "more"

const byId = (id) => document.getElementById(id);
const grouped = new Intl.NumberFormat("en-US").format;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function link(text, onclick) {
  return Object.assign(element("button", "link", text), { onclick });
}

function header(before, after) {
  const cell = (text, className) => element("th", className, text);
  const numbers = (...texts) => texts.map((text) => cell(text, "number"));
  const titles = [...before, ...(data.hasActions ? ["Do"] : []), "Expect", "Probability", ""];
  return element("tr", "", ...titles.map((text) => cell(text)), ...numbers("95% interval", "Count", after));
}

function outcomeCells([response, count, chanceText, chance, low, high]) {
  const bar = element("div", "bar");
  bar.style.cssText = `--chance:${chance / 10}%;--low:${low / 10}%;--high:${high / 10}%`;
  return [
    element("td", "", element("bdi", "response", response)),
    element("td", "chart", bar),
    element("td", "number chance", chanceText),
    element("td", "number hint", `${(low / 10).toFixed(1)}–${(high / 10).toFixed(1)}%`),
    element("td", "number", grouped(count)),
  ];
}

// One table row for each of the first `limit` outcomes. The `leading` cells span them all.
function distribution({ leading, action, outcomes, limit, empty, last, showMore }) {
  const across = (content) => Object.assign(element("td", "", content), { colSpan: 5 });
  const lines = outcomes.slice(0, limit).map(outcomeCells);
  if (!outcomes.length) lines.push([across(element("i", "", empty))]);
  if (outcomes.length > limit) lines.push([across(link(`${grouped(outcomes.length - limit)} more`, showMore))]);
  const spanning = [...leading, ...(data.hasActions ? [element("td", "", element("bdi", "action", action))] : [])];
  for (const cell of spanning) cell.rowSpan = lines.length;
  return lines.map((cells, n) => {
    const ending = element("td", "number", last(n < limit ? outcomes[n] : undefined, n));
    return element("tr", n ? "continued" : "rule", ...(n ? [] : spanning), ...cells, ending);
  });
}

function contextTree() {
  const nodes = data.contexts.map(([past, action, outcomes, saved, parent], id) => ({
    id, past, action, outcomes, saved, parent,
    children: [], below: 0, worth: 0, depth: 0, open: false, limit: FEW, branches: BRANCHES,
  }));
  const roots = [];
  for (const node of nodes) (node.parent === null ? roots : nodes[node.parent].children).push(node);
  const downward = [...roots];
  for (const node of downward) {
    for (const child of node.children) {
      child.depth = node.depth + 1;
      downward.push(child);
    }
  }
  const byWorth = (a, b) => b.worth - a.worth;
  for (const node of [...downward].reverse()) {
    node.worth = node.children.reduce((sum, child) => sum + child.worth, node.saved);
    node.below = node.children.reduce((sum, child) => sum + child.below + 1, 0);
    node.children.sort(byWorth);
  }
  roots.sort(byWorth);

  let sight = roots.length;
  const inSight = [...roots];
  for (const node of inSight) {
    const first = node.children.slice(0, BRANCHES);
    node.open = node === roots[0] || sight + first.length <= FIRST_SIGHT;
    if (!node.open) continue;
    sight += first.length;
    inSight.push(...first);
  }

  const table = document.querySelector("#contexts table");
  table.tHead.append(header(["After (oldest first)"], "Bits saved"));
  let pages = 1;

  // The contexts in sight, with { cut: node } after the branches of a node that has more.
  function unfolded(list, into = []) {
    for (const node of list) {
      into.push(node);
      if (!node.open) continue;
      unfolded(node.children.slice(0, node.branches), into);
      if (node.children.length > node.branches) into.push({ cut: node });
    }
    return into;
  }

  function cutRow(node) {
    const more = link(`${grouped(node.children.length - node.branches)} more at this level`, () => {
      node.branches *= 4;
      draw();
    });
    const cell = Object.assign(indented(node.depth + 1, element("span", "toggle"), more), { colSpan: 8 });
    return element("tr", "", cell);
  }

  function indented(depth, ...children) {
    const line = element("div", "", ...children);
    line.style.setProperty("--depth", Math.min(depth, 16));
    return element("td", "past", line);
  }

  // Contexts with every term: first those whose past is just that, then those that have each term as a whole label.
  function matches(terms) {
    const exact = [], whole = [], partial = [];
    const phrase = terms.join(" ");
    for (const node of nodes) {
      const labels = [...node.past, data.hasActions ? node.action : "", ...node.outcomes.map(([response]) => response)];
      node.text ??= ` ${labels.join(" ").toLowerCase()} `;
      if (!terms.every((term) => node.text.includes(term))) continue;
      const words = node.text.replaceAll("/", " ");
      if (node.past.join(" ").toLowerCase() === phrase) exact.push(node);
      else if (terms.every((term) => words.includes(` ${term.replaceAll("/", " ")} `))) whole.push(node);
      else partial.push(node);
    }
    return exact.concat(whole, partial);
  }

  function pastCell(node, asTree) {
    const known = node.parent === null ? [] : nodes[node.parent].past;
    const events = node.past.map((event, n) => {
      const added = asTree && event !== known[n - node.past.length + known.length];
      return element("bdi", added ? "event added" : "event", event);
    });
    if (!events.length) events.push(element("i", "", node.children.length ? "anything else " : "anything"));
    const folds = asTree && node.children.length > 0;
    if (folds && !node.open) events.push(element("span", "hint", ` +${grouped(node.below)}`));
    const toggle = element(folds ? "button" : "span", "toggle");
    if (folds) {
      toggle.id = `toggle-${node.id}`;
      toggle.setAttribute("aria-expanded", node.open);
      toggle.setAttribute("aria-label", "Longer contexts");
      toggle.onclick = () => {
        node.open = !node.open;
        draw();
        byId(toggle.id).focus({ preventScroll: true });
      };
    }
    return indented(asTree ? node.depth : 0, asTree ? toggle : "", element("span", "", ...events));
  }

  function draw() {
    const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const asTree = !terms.length && byId("order").value === "tree";
    const listed = asTree ? unfolded(roots) : terms.length ? matches(terms) : nodes;
    const shown = listed.slice(0, pages * PAGE);
    const body = element("tbody");
    for (const node of shown) {
      if (node.cut) body.append(cutRow(node.cut));
      else body.append(...distribution({
        ...node,
        leading: [pastCell(node, asTree)],
        empty: node.children.length ? "longer contexts cover every step" : "never seen",
        last: (outcome, n) => (outcome && !n ? grouped(node.saved) : ""),
        showMore() {
          node.limit += PAGE;
          draw();
        },
      }));
    }
    for (const label of body.querySelectorAll("bdi")) {
      label.classList.toggle("found", terms.some((term) => label.textContent.toLowerCase().includes(term)));
    }
    table.tBodies[0].replaceWith(body);
    byId("more").hidden = shown.length === listed.length;
    byId("fold").disabled = byId("unfold").disabled = !asTree;
    const tally = terms.length ? listed.length : shown.filter((node) => !node.cut).length;
    byId("tally").textContent = `${grouped(tally)} of ${grouped(nodes.length)} ${terms.length ? "match" : "shown"}`;
  }

  function drawFromTop() {
    pages = 1;
    draw();
  }

  const openAll = (open) => () => {
    for (const node of nodes) Object.assign(node, { open, branches: open ? Infinity : BRANCHES });
    drawFromTop();
  };
  byId("search").oninput = byId("order").onchange = drawFromTop;
  byId("fold").onclick = openAll(false);
  byId("unfold").onclick = openAll(true);
  byId("more").onclick = () => {
    pages *= 2;
    draw();
  };
  draw();
}

function stateMachine() {
  const table = document.querySelector("#machine table");
  const diagram = byId("diagram");
  table.tHead.append(header([], "Then"));

  function centre() {
    const state = diagram.querySelector(".state.chosen circle")?.getBoundingClientRect();
    const stage = byId("stage").getBoundingClientRect();
    if (state) byId("stage").scrollBy(state.x - stage.x - stage.width / 2, state.y - stage.y - stage.height / 2);
  }

  function next(ending, target) {
    const state = link(data.states[target][0], () => choose(target));
    return ending === null ? state : element("span", "", element("span", "hint", `ends ${ending}, or `), state);
  }

  function choose(number, limit = FEW) {
    const [name, visits, sign, answers, forbidden] = data.states[number];
    byId("state").value = number;
    const about = [name === "end" ? "The episode is over" : `${grouped(visits)} ${visits === 1 ? "visit" : "visits"}`];
    if (number === data.initial) about.push("; the likeliest start");
    if (sign !== null) about.push("; every way in answers ", element("bdi", "event", sign));
    if (forbidden.length) about.push("; not allowed: ", ...forbidden.map((action) => element("bdi", "event", action)));
    byId("about-state").replaceChildren(...about);
    for (const part of diagram.querySelectorAll("[data-from], [data-state]")) {
      part.classList.toggle("chosen", Number(part.dataset.from ?? part.dataset.state) === number);
    }
    centre();
    const body = element("tbody");
    for (const [action, outcomes] of answers) {
      body.append(...distribution({
        leading: [],
        action,
        outcomes,
        limit,
        empty: "never tried",
        last: (outcome) => (outcome ? next(...outcome.slice(-2)) : ""),
        showMore: () => choose(number, limit + PAGE),
      }));
    }
    table.tBodies[0].replaceWith(body);
  }

  data.states.forEach(([name], number) => byId("state").add(new Option(`In state ${name}`, number)));
  byId("state").onchange = (event) => choose(Number(event.target.value));
  for (const node of diagram.querySelectorAll(".state")) {
    node.onclick = () => choose(Number(node.dataset.state));
    node.onkeydown = (event) => {
      if (event.key === "Enter") node.onclick();
    };
  }
  const { width, height } = diagram.getBoundingClientRect();
  byId("zoom").hidden = Math.min(width / diagram.width.baseVal.value, height / diagram.height.baseVal.value) > 0.85;
  byId("zoom").onclick = () => {
    byId("zoom").textContent = diagram.classList.toggle("zoomed") ? "Zoom out" : "Zoom in";
    centre();
  };
  choose(data.initial);
}

contextTree();
if (data.states.length) stateMachine();
