// The level switch and sorting. Without this script, the page shows every level's table.
"use strict";

const levels = document.getElementById("levels");
if (levels) {
  const show = () => {
    const chosen = Number(levels.querySelector(":checked").value);
    document.querySelectorAll(".level").forEach((table, i) => (table.hidden = i !== chosen));
  };
  levels.hidden = false;
  levels.addEventListener("change", show);
  // After the browser has restored the choice that was made before Back was pressed.
  addEventListener("pageshow", show);
  show();
}

// Missing numbers go last, whichever the direction.
function compare(a, b, sign) {
  if (a.dataset.value === undefined) return sign * a.textContent.localeCompare(b.textContent);
  const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
  return Number.isNaN(x) - Number.isNaN(y) || sign * (x - y) || 0;
}

// Every level's table is sorted alike, and rows stay within their section.
function sort(column, order) {
  for (const table of document.querySelectorAll("table.board")) {
    for (const heading of table.tHead.rows[0].cells) {
      heading.ariaSort = heading.cellIndex === column ? order : null;
    }
    const sign = order === "ascending" ? 1 : -1;
    for (const body of table.tBodies) {
      const rows = [...body.querySelectorAll("tr:not(.section)")];
      body.append(...rows.sort((a, b) => compare(a.cells[column], b.cells[column], sign)));
    }
  }
}

for (const heading of document.querySelectorAll("th[data-order]")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  const opposite = { ascending: "descending", descending: "ascending" };
  button.addEventListener("click", () =>
    sort(heading.cellIndex, opposite[heading.ariaSort] ?? heading.dataset.order),
  );
}
