// Text and elements, for the other scripts. Names reach the page only as text nodes.
"use strict";

const DAY = 864e5;  // in milliseconds
const MISSING = "–";

function isoDate(day) {
  return new Date(Math.round(day) * DAY).toISOString().slice(0, 10);
}

// Format a number as formats.py does: with a true minus sign, which zero never has.
function figure(value, digits) {
  if (value === null) return MISSING;
  const style = {minimumFractionDigits: digits, maximumFractionDigits: digits};
  const size = Math.abs(value).toLocaleString("en", style);
  return value < 0 && /[1-9]/.test(size) ? `−${size}` : size;
}

function span(low, high, digits) {
  if (low === null) return MISSING;
  return [...new Set([figure(low, digits), figure(high, digits)])].join(" to ");
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function button(label, attributes, action) {
  const node = html("button", {type: "button", ...attributes}, label);
  node.addEventListener("click", action);
  return node;
}
