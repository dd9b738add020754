// What the source uses and Deno 1.41 lacks. Only the offline build loads this.

URL.parse = (url, base) => URL.canParse(url, base) ? new URL(url, base) : null;
