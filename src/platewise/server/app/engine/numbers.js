export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const sum = (items, amountOf = (item) => item) => items.reduce((total, item) => total + amountOf(item), 0);

/** The first of the items that score highest. */
export const highest = (items, scoreOf) => items.reduce((best, item) => (scoreOf(item) > scoreOf(best) ? item : best));

/** A copy, with the highest scores first and ties in their old order. */
export const bestFirst = (items, scoreOf) => [...items].sort((a, b) => scoreOf(b) - scoreOf(a));

/** As Python rounds: halves go to the even neighbour. */
export const round = (value) => (Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));
