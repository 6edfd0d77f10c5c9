// The annotator's page. Every screen is built anew from the server's answer.

import { load, post, session } from "./api.js";
import { joinCode, joinScreen, keepPersonalToken } from "./crowd.js";
import { draw, messageLine, say } from "./dom.js";
import { itemScreen, practiceScreen } from "./item.js";
import { closedScreen, finishedScreen, mainHeading, welcomeScreen } from "./pages.js";

const SCREENS = {
  welcome: welcomeScreen,
  practice: practiceScreen,
  item: itemScreen,
  finished: finishedScreen,
  closed: closedScreen,
};

function openPersonalLink() {
  draw("page", [mainHeading(), messageLine()]);
  session.token = location.hash.slice(1);
  if (!session.token) return say("Open the personal link that the study's owner sent you.");
  load(async () => {
    const screen = await post("open");
    keepPersonalToken();
    return screen;
  });
}

session.show = (screen) => SCREENS[screen.kind](screen);
addEventListener("hashchange", () => location.reload()); // another person's link
if (joinCode) joinScreen(mainHeading());
else openPersonalLink();
