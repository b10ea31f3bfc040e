// Sorts and filters the tables, and draws the curves that page.py put in the page.
"use strict";

const DASHES = ["solid", "dash", "dashdot"];
const SCALES = { k: 1e3, M: 1e6, G: 1e9 };
const byName = new Intl.Collator("en", { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function numberIn(text) {
  const found = text.match(/^(?:over )?([+-]?[\d,.]+(?:e[+-]?\d+)?)([kMG]?)(?: |$)/);
  return found ? parseFloat(found[1].replaceAll(",", "")) * (SCALES[found[2]] ?? 1) : NaN;
}

// Rows stay under their subheading. Numbers come before text, and so before missing values.
function sortBy(heading) {
  const headings = [...heading.parentNode.cells];
  const column = headings.slice(0, heading.cellIndex).reduce((sum, h) => sum + h.colSpan, 0);
  const now = heading.getAttribute("aria-sort");
  const sign = now === "descending" || (!now && heading.className === "name") ? 1 : -1;
  headings.forEach((each) => each.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  for (const body of heading.closest("table").tBodies) {
    const rows = [...body.querySelectorAll("tr:not(.section)")].map((row) => {
      const text = row.cells[column].textContent;
      return { row, text, number: numberIn(text) };
    });
    rows.sort(
      (a, b) =>
        isNaN(a.number) - isNaN(b.number) ||
        sign * (a.number - b.number || byName.compare(a.text, b.text)),
    );
    body.append(...rows.map(({ row }) => row));
  }
}

function filterBy(query) {
  const words = query.toLowerCase().split(/\s+/);
  const lacksAWord = (text) => words.some((word) => !text.toLowerCase().includes(word));
  for (const table of document.querySelectorAll("table")) {
    const headings = [...table.tHead.rows[0].cells];
    const isNamedAbove = headings.some((heading) => !lacksAWord(heading.textContent));
    for (const row of table.querySelectorAll("tbody tr:not(.section)")) {
      const names = [...row.querySelectorAll("td.name")].slice(0, -1);
      // So that `lr=0.1` also finds 0.1 in a ranking's column `lr`.
      const texts = names.map((cell, k) => `${headings[k].textContent}=${cell.textContent}`);
      row.hidden = !isNamedAbove && lacksAWord(texts.join(" "));
    }
  }
  for (const label of document.querySelectorAll(".legend label")) {
    label.hidden = lacksAWord(label.textContent);
  }
}

// Plotly reads tags and %{...} in text, so names go in escaped, and never into a template.
const escaped = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function traces({ label, x, y, seeds, band, runs = [] }, { colour, pattern }) {
  const faint = { x, mode: "lines", hoverinfo: "skip" };
  const text = x.map((step, k) => {
    const interval = band && band[0][k] !== band[1][k] ? ` [${band[0][k]}, ${band[1][k]}]` : "";
    const at = step.toLocaleString("en", { maximumFractionDigits: 0 });
    return `${escaped(label)}<br>${y[k]}${interval}<br>at ${at}; seeds: ${seeds[k]}`;
  });
  const edge = { ...faint, line: { width: 0 }, fillcolor: `${colour}26` };
  const line = { color: colour, width: 2, dash: DASHES[pattern] };
  return [
    ...(band ? [{ ...edge, y: band[0] }, { ...edge, y: band[1], fill: "tonexty" }] : []),
    ...runs.map((run) => ({ ...faint, y: run, opacity: 0.3, line: { ...line, width: 0.8 } })),
    { x, y, text, line, name: label, mode: x.length > 1 ? "lines" : "markers", hoverinfo: "text" },
  ];
}

function draw(place, plot, groups) {
  const lines = plot.lines.filter(({ label }) => groups.get(label).box.checked);
  const ends = lines.map(({ x }) => x.at(-1));
  const type = Math.max(...ends) > 20 * Math.min(...ends) ? "log" : "linear";
  const axis = (text) => ({ title: { text: escaped(text), standoff: 6 }, zeroline: false });
  const layout = {
    title: { text: escaped(plot.title), font: { size: 14 } },
    xaxis: { ...axis(plot.x), type, showgrid: false, showline: true, ticks: "outside" },
    yaxis: { ...axis(plot.y), automargin: true },
    font: { family: "system-ui, sans-serif", size: 11 },
    margin: { l: 55, r: 12, t: 34, b: 44 },
    hovermode: "closest",
    hoverdistance: 40,
    showlegend: false,
  };
  const data = lines.flatMap((line) => traces(line, groups.get(line.label)));
  Plotly.react(place, data, layout, { displayModeBar: false, responsive: true });
}

// A plot is drawn only when it comes into view, so that a page of many opens quickly.
function showCurves(root) {
  const content = JSON.parse(root.firstChild.textContent);
  const groups = new Map(content.groups.map((group) => [group.label, group]));
  const labels = content.groups.map((group) => {
    const sample = element("i");
    sample.style.borderTop = `3px ${group.pattern ? "dashed" : "solid"} ${group.colour}`;
    group.box = element("input", { type: "checkbox", checked: group.on, onchange: redraw });
    return element("label", {}, group.box, sample, group.label);
  });
  const switchAll = (textContent, isOn) => {
    const onclick = () => {
      labels.forEach((label) => (label.firstChild.checked = isOn && !label.hidden));
      redraw();
    };
    return element("button", { textContent, onclick });
  };
  const places = content.plots.map(() => element("div", { className: "plot" }));
  const observer = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      draw(target, content.plots[places.indexOf(target)], groups);
    }
  });
  function redraw() {
    places.forEach((place) => observer.observe(place));
  }
  root.append(
    switchAll("All listed", true),
    switchAll("None", false),
    element("div", { className: "legend" }, ...labels),
    element("div", { className: "plots" }, ...places),
  );
  redraw();
}

document.querySelectorAll("th button").forEach((button) => {
  button.parentNode.onclick = () => sortBy(button.parentNode);
});
document.getElementById("filter").oninput = (event) => filterBy(event.target.value);
document.querySelectorAll(".curves").forEach(showCurves);
