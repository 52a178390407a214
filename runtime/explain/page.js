// Shows the stages side by side, and lights in each the lines that come from the same place.
//
// A line is {text, span, cudaLines}: the bytes of the expression that it computes, and the lines of
// CUDA C that it was compiled from, innermost first. Both come from the compilers' line tables.

const byId = (id) => document.getElementById(id);
const compilation = JSON.parse(byId("compilation").textContent);
const panes = {};
let characters = [];
let spans = [];

function make(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function say(text) {
  byId("note").textContent = text;
}

const contains = (outer, inner) => outer[0] <= inner[0] && inner[1] <= outer[1];
const sameSpan = (a, b) => a[0] === b[0] && a[1] === b[1];

function linesWithOrigins(text, origins) {
  const lines = text.trimEnd().split("\n").map((text) => ({ text, cudaLines: [] }));
  for (const [number, start, end] of origins) {
    if (end > start && lines[number - 1]) lines[number - 1].span = [start, end];
  }
  return lines;
}

function compiledLine(text, cudaLines, cuda) {
  const span = cudaLines.map((number) => cuda[number - 1]?.span).find(Boolean);
  return { text, cudaLines, span };
}

// `.loc FILE LINE COLUMN` holds for the instructions after it. Inlined code names its call site,
// which an earlier .loc has described.
function ptxLines(text, cuda) {
  const file = text.match(/\.file\s+(\d+)\s+"[^"]*kernel\.cu"/)?.[1];
  const chains = new Map();
  const lines = [];
  let chain = [];
  for (const raw of text.split(/^\s*\.(?:file|section)\s/m)[0].split("\n")) {
    const line = raw.replace(/^\t/, "  ").replace(/\s*\t/g, " ");
    const place = line.match(/^\s*\.loc ((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?/);
    if (place) {
      chain = [...(place[2] === file ? [Number(place[3])] : []), ...(chains.get(place[4]) ?? [])];
      chains.set(place[1], chain);
    } else if (line.trim() && !line.trim().startsWith("//")) {
      if (/^[{}]/.test(line)) chain = [];
      lines.push(compiledLine(line, /^\s+[@a-z{]/.test(line) ? chain : [], cuda));
    }
  }
  return lines;
}

// nvdisasm puts `//## File "NAME", line N` before instructions, once for each level of inlining.
function sassLines(text, cuda) {
  const lines = [];
  let chain = [];
  let collecting = false;
  for (const line of text.split("\n")) {
    const instruction = line.match(/^\s*\/\*[0-9a-f]+\*\/\s+(.*?)\s*;/);
    if (line.includes("//## File")) {
      const number = line.match(/^[^"]*"[^"]*kernel\.cu", line (\d+)/)?.[1];
      chain = [...(collecting ? chain : []), ...(number ? [Number(number)] : [])];
      collecting = true;
    } else if (instruction && instruction[1] !== "NOP") {
      lines.push(compiledLine(`  ${instruction[1]}`, chain, cuda));
      collecting = false;
    } else if (/^\S+:$/.test(line) && !line.startsWith(".text")) {
      if (!line.startsWith(".L")) chain = [];
      lines.push({ text: line, cudaLines: [] });
    }
  }
  return lines;
}

function sourceText(span) {
  const inside = characters.filter((character) => contains(span, character.span));
  return inside.map((character) => character.element.textContent).join("");
}

function reveal(pane, element) {
  const top = element.offsetTop - pane.scrollTop;
  if (top < 0 || top + element.offsetHeight > pane.clientHeight) {
    pane.scrollTop = element.offsetTop - pane.clientHeight / 3;
  }
}

// Lights what computes `span` itself, or else what comes from one line of CUDA C; and more
// faintly, what computes the span's parts. The pane that is pointed at stays where it is.
function light({ span, cudaLine }, pointedAt) {
  for (const character of characters) {
    character.element.classList.toggle("lit", Boolean(span) && contains(span, character.span));
  }
  for (const [name, lines] of Object.entries(panes)) {
    for (const line of lines) {
      const part = Boolean(span && line.span) && contains(span, line.span);
      const lit = span ? part && sameSpan(span, line.span) : line.cudaLines.includes(cudaLine);
      line.element.className = `${line.kind}${lit ? " lit" : part ? " part" : ""}`;
    }
    const first = byId(name).querySelector(".lit") ?? byId(name).querySelector(".part");
    if (first && name !== pointedAt) reveal(byId(name), first);
  }
}

function pointAtSpan(span) {
  light({ span });
  const count = (name) => byId(name).querySelectorAll(".lit").length;
  say(`${sourceText(span)} itself takes ${count("cuda")} of the lines of CUDA C, ` +
      `${count("ptx")} of PTX and ${count("sass")} of SASS. Its parts are lit more faintly.`);
}

function pointAtLine(name, line) {
  light({ span: line.span, cudaLine: line.cudaLines[0] }, name);
  line.element.classList.add("current");
  byId(name).setAttribute("aria-activedescendant", line.element.id);
  const origin = line.span ? `From ${sourceText(line.span)}.` : "";
  say([explainLine(name, line.text), origin].filter(Boolean).join(" "));
}

// Arrow keys, Home, End and the page keys move through `items()`, calling `visit` on each.
function stepThrough(element, items, visit) {
  const steps = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, PageDown: 10,
                  PageUp: -10, End: Infinity, Home: -Infinity };
  let at = -1;
  element.onkeydown = (event) => {
    if (!Object.hasOwn(steps, event.key) || event.altKey || !items().length) return;
    event.preventDefault();
    at = Math.max(0, Math.min(items().length - 1, at + steps[event.key]));
    visit(items()[at]);
  };
}

function showPane(name, lines, error) {
  const pane = byId(name);
  panes[name] = lines;
  pane.replaceChildren(...(error ? [make("div", "missing", error)] : []));
  lines.forEach((line, index) => {
    line.kind = /^\s*(\/\/|\/\*|\* )/.test(line.text) ? "line comment" : "line";
    line.element = Object.assign(make("div", line.kind, line.text), { id: `${name}-${index}` });
    line.element.style.setProperty("--indent", `${Math.min(line.text.search(/\S|$/) + 4, 20)}ch`);
    line.element.setAttribute("role", "option");
    line.element.onmouseenter = () => pointAtLine(name, line);
    pane.append(line.element);
  });
  // Helper functions may come before the first kernel.
  const kernel = lines.find((line) => /__global__|\.entry|^[^._]\w*:$/.test(line.text));
  pane.scrollTop = kernel?.element.offsetTop ?? 0;
  stepThrough(pane, () => lines, (line) => {
    pointAtLine(name, line);
    reveal(pane, line.element);
  });
}

function showSchedule(schedule) {
  const variant = compilation[schedule];
  const cuda = linesWithOrigins(variant.cuda, variant.cudaOrigins);
  cuda.forEach((line, index) => line.cudaLines.push(index + 1));
  showPane("cuda", cuda);
  showPane("ptx", ptxLines(variant.ptx ?? "", cuda), variant.ptxError);
  showPane("sass", sassLines(variant.sass ?? "", cuda), variant.sassError);
  byId("plan").textContent = variant.plan;
  drawThreads(byId("picture"), variant);
  light({});
}

// Spans count bytes of UTF-8. A character stands for the shortest part that holds it.
function showSource() {
  const encoder = new TextEncoder();
  const unique = new Map(panes.graph.filter((line) => line.span).map((l) => [`${l.span}`, l.span]));
  spans = [...unique.values()];
  const shortestFirst = [...spans].sort((a, b) => a[1] - a[0] - (b[1] - b[0]));
  let offset = 0;
  characters = [...compilation.source].map((text) => {
    const span = [offset, (offset += encoder.encode(text).length)];
    const element = byId("source").appendChild(make("span", "", text));
    element.onmouseenter = () => {
      const part = shortestFirst.find((candidate) => contains(candidate, span));
      if (part) pointAtSpan(part);
    };
    return { span, element };
  });
  byId("source").classList.toggle("long", /\n.*\n./.test(compilation.source) || offset > 160);
  stepThrough(byId("source"), () => spans, pointAtSpan);
}

function showControls() {
  for (const button of document.getElementsByName("schedule")) {
    button.checked = button.value === compilation.schedule;
    button.onchange = () => showSchedule(button.value);
  }
  for (const section of document.querySelectorAll("section")) {
    const box = Object.assign(make("input", ""), { type: "checkbox", checked: true });
    box.onchange = () => (section.hidden = !box.checked);
    const title = section.querySelector("h2").textContent.replace(/ on .*/, "");
    byId("shown").appendChild(make("label", "", ` ${title}`)).prepend(box);
  }
  byId("assumptions").textContent = compilation.assumptions;
}

showControls();
showPane("graph", linesWithOrigins(compilation.graph, compilation.graphOrigins));
showSource();
showSchedule(compilation.schedule);
