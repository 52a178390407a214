// Draws the grid over the data, from the trace of a small run on the simulator.

const MOST_THREADS_DRAWN = 1024;

// "3" or "(3, 1)" as [x, y].
function pair(text, missing) {
  const [x, y = missing] = text.match(/\d+/g).map(Number);
  return [x, y];
}

// Each launch, with its geometry and what each thread stored. A launch's line follows its threads'.
function launchesOf(trace) {
  const launches = [];
  let stores = [];
  for (const line of trace.split("\n")) {
    const thread = line.match(/^thread +block (.+), thread (.+): stores (.*)/);
    const launch = line.match(/^launch .* (\S+)<<<(\d+|\(.*?\)), (.*)>>>/);
    for (const [, name, first, end] of thread?.[3].matchAll(/([^ ,]+)\[(\d+)(?::(\d+))?\]/g) ?? []) {
      for (let element = Number(first); element < Number(end ?? Number(first) + 1); element++) {
        stores.push({ block: pair(thread[1], 0), thread: pair(thread[2], 0), name, element });
      }
    }
    if (launch) {
      launches.push({ name: launch[1], grid: pair(launch[2], 1), block: pair(launch[3], 1), stores });
      stores = [];
    }
  }
  return launches;
}

function drawCells(parent, caption, columns) {
  const figure = parent.appendChild(make("figure", ""));
  figure.append(make("figcaption", "", caption));
  const cells = figure.appendChild(make("div", "cells"));
  cells.style.gridTemplateColumns = `repeat(${columns}, auto)`;
  return cells;
}

const placeText = ([x, y], size) => (size[1] > 1 ? `(${x}, ${y})` : `${x}`);
const hueOf = (block, grid) => 205 + 137 * (block[1] * grid[0] + block[0]);

// Returns the threads, each as {label, block, place, cell, stores}.
function drawGrid(parent, launch) {
  const { grid, block } = launch;
  const blocks = parent.appendChild(make("div", "blocks"));
  const threads = [];
  for (let b = 0; b < grid[0] * grid[1] && threads.length < MOST_THREADS_DRAWN; b++) {
    const where = [b % grid[0], Math.floor(b / grid[0])];
    const cells = drawCells(blocks, `block ${placeText(where, grid)}`, Math.min(block[0], 32));
    for (let t = 0; t < block[0] * block[1]; t++) {
      const place = [t % block[0], Math.floor(t / block[0])];
      const stores = launch.stores.filter((s) => `${s.block};${s.thread}` === `${where};${place}`);
      const cell = cells.appendChild(make("div", stores.length ? "cell" : "cell idle", t));
      cell.style.setProperty("--hue", hueOf(where, grid));
      const label = `Block ${placeText(where, grid)}, thread ${placeText(place, block)}`;
      threads.push({ label, number: t, hue: hueOf(where, grid), cells: [cell], stores });
    }
  }
  return threads;
}

function drawArray(parent, name, shape, threads) {
  const owners = new Map();
  for (const thread of threads) {
    for (const store of thread.stores) if (store.name === name) owners.set(store.element, thread);
  }
  const count = shape?.reduce((a, b) => a * b, 1) ?? Math.max(...owners.keys()) + 1;
  const columns = shape?.length > 1 ? shape.at(-1) : Math.min(count, 25);
  const cells = drawCells(parent, `${name}[${(shape ?? [count]).join(", ")}]`, columns);
  for (let element = 0; element < count; element++) {
    const owner = owners.get(element);
    const cell = cells.appendChild(make("div", owner ? "cell" : "cell idle", owner?.number ?? "-"));
    cell.style.setProperty("--hue", owner?.hue ?? 0);
    owner?.cells.push(cell);
  }
}

function drawThreads(picture, variant) {
  const launch = launchesOf(variant.trace ?? "").find((each) => each.stores.length);
  picture.replaceChildren();
  if (!launch) {
    const reason = variant.traceError ?? "the program stores too much, or nothing";
    picture.append(make("div", "missing", `A small run cannot be drawn: ${reason}`));
    return;
  }
  picture.append(make("p", "", `A small run of ${launch.name} on the simulator. An element has ` +
    "the colour of the block, and the number of the thread, that stored it."));
  const arrays = picture.appendChild(make("div", "blocks"));
  const threads = drawGrid(picture, launch);
  for (const name of new Set(launch.stores.map((store) => store.name))) {
    drawArray(arrays, name, variant.results.find((result) => result.name === name)?.shape, threads);
  }
  const point = (thread) => {
    picture.querySelectorAll(".lit").forEach((cell) => cell.classList.remove("lit"));
    thread.cells.forEach((cell) => cell.classList.add("lit"));
    const stored = thread.stores.map((store) => `${store.name}[${store.element}]`).join(", ");
    say(`${thread.label} stores ${stored || "nothing"}.`);
  };
  for (const thread of threads) {
    for (const cell of thread.cells) cell.onmouseenter = () => point(thread);
  }
  picture.tabIndex = 0;
  stepThrough(picture, () => threads, point);
}
