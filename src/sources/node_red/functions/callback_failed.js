// Ends the error here, so that it never reaches a Catch node on the tab.
node.warn(
  `The gateway cannot be reached for a callback. Check internal.url with flowgate doctor. ${msg.error.message}`,
);
