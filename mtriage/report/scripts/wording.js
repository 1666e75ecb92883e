/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} noun */
export const plural = (noun) => (/(s|x|sh|ch)$/.test(noun) ? `${noun}es` : `${noun}s`);

/** Intl takes a tenth of a second to start. @param {number} count */
export const figure = (count) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${figure(count)} ${count === 1 ? noun : plural(noun)}`;

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));
