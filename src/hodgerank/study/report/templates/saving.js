// Save a table as CSV, with just the rows and columns that it shows.

const FIGURE = /^[+−]?[\d,]+(\.\d+)?%?$/;
const FORMULA = /^'*\s*[=+\-@]/;  // as in io/tables/writing.py

function cellValue(cell) {
  const name = cell.querySelector("bdi");
  const text = name ? name.textContent : cell.textContent.trim().replace(/\s+/g, " ");
  if (cell.tagName === "TD" && text === MISSING) return "";
  if (cell.tagName === "TD" && FIGURE.test(text)) {
    return text.replace("−", "-").replace(/[+,]/g, "");
  }
  const guarded = FORMULA.test(text) ? `'${text}` : text;
  return `"${guarded.replaceAll('"', '""')}"`;
}

function save(table) {
  const lines = [...table.rows].map(row => `${[...row.cells].map(cellValue).join(",")}\n`);
  const byteOrderMark = "\ufeff";  // without it, Excel misreads accents
  const address = URL.createObjectURL(new Blob([byteOrderMark, ...lines], {type: "text/csv"}));
  const words = table.caption.querySelector("b").textContent.match(/[\p{L}\p{N}]+/gu);
  html("a", {href: address, download: `${words.join("-").toLowerCase()}.csv`}).click();
}

for (const place of document.querySelectorAll("caption .save")) {
  place.append(button("Save as CSV", {class: "link"}, () => save(place.closest("table"))));
}
