"use strict";

const filter = document.querySelector(".filter");
const dots = new Map(Array.from(document.querySelectorAll(".plot a"), (a) => [a.getAttribute("href").slice(1), a.firstChild]));
const rows = Array.from(document.querySelectorAll(".row"), (row) => ({
  row,
  items: Array.from(row.querySelectorAll(".item"), (item) => ({
    item,
    text: [
      ...Array.from(row.querySelectorAll(":scope > summary > :is(b, code)"), (part) => part.textContent),
      item.querySelector("summary").textContent,
      item.querySelector("dd").textContent,
    ].join(" ").toLowerCase(),
  })),
}));

function show(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  let total = 0;
  for (const { row, items } of rows) {
    let shown = 0;
    for (const { item, text } of items) {
      item.hidden = !words.every((word) => text.includes(word));
      dots.get(item.id).classList.toggle("filtered", item.hidden);
      shown += item.hidden ? 0 : 1;
    }
    row.hidden = shown === 0;
    row.querySelector(".count").textContent = shown;
    total += shown;
  }
  filter.querySelector("output").textContent = words.length ? `${total} of ${dots.size}` : "";
}

function reveal(id) {
  const item = dots.has(id) && document.getElementById(id);
  if (!item) return;
  if (item.hidden) show((filter.querySelector("input").value = ""));
  item.open = item.parentElement.open = true;
  item.scrollIntoView({ block: "nearest" });
}

if (filter) {
  filter.hidden = false;
  filter.addEventListener("input", (event) => show(event.target.value));
  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  reveal(location.hash.slice(1));
}
