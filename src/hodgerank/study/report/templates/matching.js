// Find competitors by name. Likeness is as in prediction/nearest_names.py.

const LEAST_LIKENESS = 0.3;
const NEARLY_AS_ALIKE = 0.7;  // as a share of the likeness of the nearest

// Split a name into words, without case, accents or punctuation.
function wordsOf(text) {
  const folded = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return folded.match(/[\p{L}\p{N}]+/gu) ?? [];
}

// What a competitor is found by. Spaces are dropped, so "OConnell" finds "O Connell".
function searchKeys(name, id) {
  const words = wordsOf(name);
  return {words, joined: words.join(""), id: wordsOf(id).join("")};
}

// List those whose name or id holds every word. Whole names come first, then whole words.
function holders(everyone, words) {
  const joined = words.join("");
  const holds = ({keys}) => words.every(word => keys.joined.includes(word) || keys.id.includes(word));
  const fit = ({keys}) => {
    if (keys.joined === joined || keys.id === joined) return 3;
    if (words.every(word => keys.words.includes(word))) return 2;
    return words.every(word => keys.words.some(own => own.startsWith(word))) ? 1 : 0;
  };
  return everyone.filter(holds).sort((first, second) => fit(second) - fit(first));
}

// Split words into runs of three letters. Padding lets an initial match its whole word.
function trigramsOf(words) {
  const trigrams = new Set();
  for (const word of words) {
    const padded = `  ${word} `;
    for (let start = 0; start <= word.length; start++) trigrams.add(padded.slice(start, start + 3));
  }
  return trigrams;
}

// List the names that are most like some words, the nearest first. A number has none.
function nearest(everyone, words) {
  if (!/\p{L}/u.test(words.join(""))) return [];
  const wanted = trigramsOf(words);
  const initials = words.length > 1 ? words.map(word => word[0]).join("") : null;
  const likeness = ({keys}) => {
    if (keys.joined === initials) return 1;
    const own = trigramsOf(keys.words);
    const shared = [...wanted].filter(trigram => own.has(trigram)).length;
    return 2 * shared / (wanted.size + own.size);
  };
  const alike = everyone
    .map(competitor => ({competitor, likeness: likeness(competitor)}))
    .filter(each => each.likeness >= LEAST_LIKENESS)
    .sort((first, second) => second.likeness - first.likeness);
  return alike
    .filter(each => each.likeness >= NEARLY_AS_ALIKE * alike[0].likeness)
    .map(each => each.competitor);
}
