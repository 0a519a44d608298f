// Shows one pair from COMPARISON. Every name enters the page as a text node.
"use strict";

const menus = [...document.querySelectorAll("select")];
const byId = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const fixed = (value, digits) => (value === null ? "-" : value.toFixed(digits).replace(/^-(?=0\.0+$)/, ""));
const figure = (content, caption) => make("figure", {}, content, make("figcaption", {}, caption));

function example({ scene: index, maps, scores }, names, order) {
  const scene = COMPARISON.scenes[index];
  const picture = (alt) => make("img", { src: scene.file, alt });
  const results = order.map((side) => `${names[side]} ${fixed(scores[side], 2)}`);
  const parts = [figure(picture(scene.labels.join(" and ")), `${scene.id}: ${results.join(", ")}`)];
  scene.labels.forEach((label, animal) => {
    for (const side of order) {
      const box = make("span", {});
      ["left", "top", "width", "height"].forEach((key, i) => (box.style[key] = `${scene.boxes[animal][i]}%`));
      const heat = make("img", { src: maps[side], alt: `The map of ${names[side]} for ${label}` });
      const map = make("div", { className: `map animal-${animal}` }, picture(""), heat, box);
      parts.push(figure(map, `${names[side]}: why ${label}?`));
    }
  });
  return make("div", { className: "example" }, ...parts);
}

function verdict([difference, , , p], first, second, ranking) {
  const on = ranking ? ` on ${ranking}` : "";
  if (difference === null) return "These two have no scored image in common.";
  if (p > 0.05) return `${first} and ${second} do not differ significantly${on}.`;
  const [ahead, behind] = difference > 0 ? [first, second] : [second, first];
  return `${ahead} scores ${fixed(Math.abs(difference), 3)} higher than ${behind}${on}, which is significant for this pair alone.`;
}

function show() {
  const [i, j] = menus.map((menu) => menu.selectedIndex);
  byId("result").hidden = i === j;
  if (i === j) {
    byId("verdict").textContent = "Choose two different methods.";
    return;
  }
  // Each pair is stored once, with the lower index first.
  const stored = i < j ? [i, j] : [j, i];
  const order = i < j ? [0, 1] : [1, 0];
  const pair = COMPARISON.pairs[stored.join("-")];
  const names = stored.map((index) => COMPARISON.methods[index].label);
  const negated = (value) => value && -value;
  const rows = pair.rows.map(([mean, low, high, p]) =>
    i < j ? [mean, low, high, p] : [negated(mean), negated(high), negated(low), p],
  );

  const [row, ranking] = pair.judged ?? [0];
  byId("verdict").textContent = verdict(rows[row], names[order[0]], names[order[1]], ranking);
  byId("differences").replaceChildren(
    ...rows.map(([mean, low, high, p], n) => {
      const interval = low === null ? "-" : `[${fixed(low, 3)}, ${fixed(high, 3)}]`;
      const cells = [fixed(mean, 3), interval, p < 0.001 ? "< 0.001" : fixed(p, 3)];
      const heading = make("th", { scope: "row", className: "name" }, COMPARISON.subsets[n]);
      return make("tr", {}, heading, ...cells.map((text) => make("td", {}, text)));
    }),
  );
  const sections = order
    .filter((side) => pair.wins[side].length)
    .flatMap((side) => [
      make("h2", {}, `Where ${names[side]} wins most`),
      make("div", { className: "examples" }, ...pair.wins[side].map((win) => example(win, names, order))),
    ]);
  byId("wins").replaceChildren(
    ...(sections.length ? sections : [make("p", {}, "This site has no maps to show for this pair.")]),
  );
}

// The address names the pair, so that a comparison can be linked to.
function follow() {
  location.hash.slice(1).split(",").forEach((key, side) => {
    if (menus[side] && COMPARISON.methods.some((method) => method.key === key)) menus[side].value = key;
  });
  show();
}

for (const menu of menus) {
  menu.addEventListener("change", () => {
    history.replaceState(null, "", `#${menus.map((each) => each.value)}`);
    show();
  });
}
addEventListener("hashchange", follow);
follow();
