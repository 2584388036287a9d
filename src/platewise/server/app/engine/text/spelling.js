/** Take O as 0 and I as 1, which many plate fonts draw alike. */
export const fold = (text) => text.replaceAll("O", "0").replaceAll("I", "1");

export const isDigit = (character) => /\p{Nd}/u.test(character);

export function editDistance(a, b) {
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) row.push(Math.min(above[j] + (a[i] !== b[j]), above[j + 1] + 1, row[j] + 1));
    above = row;
  }
  return above[b.length];
}
