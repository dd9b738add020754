import { assertEquals } from "assert";
import { neededGroups } from "../../src/access/needed_groups.ts";

Deno.test("the needed groups meet the server's list and the tool's", () => {
  const cases = [
    [[], [], [], []],
    [["home"], [], [], ["home"]],
    [["parents", "home"], ["parents", "kids"], [], ["home", "kids"]],
    [["home", "kids"], ["kids"], [], ["kids"]],
    [["home", "parents"], ["parents"], [], ["parents"]],
    [["home"], [], ["parents", "staff"], ["home", "staff"]],
  ];
  for (const [ofServer, groups, defaultGroups, needed] of cases) {
    const server = { access: { groups: ofServer, defaultGroups, scopes: [], defaultScopes: [] } };
    const tool = { groups, scopes: [], rules: [], confirm: false, approvers: ["parents"] };
    assertEquals(neededGroups(server, tool), needed);
  }
});
