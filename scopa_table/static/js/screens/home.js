// The menu.

import { inviteFriends, playComputer, playDaily, playOnline, showBoard, wish } from "../actions.js";
import { picture } from "../cards.js";
import { button, mainButton, options } from "../controls.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { levelName } from "../people.js";
import { prefer } from "../preferences.js";
import { state } from "../state.js";

const FAN = ["1B", "9S", "7D", "10C", "1D"];

const panel = (title, ...content) => h("section.paper", null, h("h2", null, t(title)), content);
const buttons = (...all) => h("div.buttons", null, all);

export function home() {
  const { bots } = state.offer;
  const { game, bot } = wish();
  return h(
    "main.home",
    { key: "home" },
    h(
      "div.fan",
      { "aria-hidden": true },
      FAN.map((card, at) => picture(card, { "--at": at - 2 })),
    ),
    h("h1", null, "Scopa"),
    options("game", Object.keys(bots), game, (value) => prefer({ game: value })),
    h("p.about", null, t(`about_${game}`)),
    h(
      "div.panels",
      null,
      panel(
        "against_computer",
        h("p", null, t("about_computer")),
        options("level", bots[game], bot, (value) => prefer({ bot: value }), levelName),
        buttons(mainButton("play", () => playComputer(wish()))),
      ),
      panel(
        "with_people",
        h("p", null, t("about_people")),
        buttons(button("play_online", playOnline), button("invite_friends", inviteFriends)),
      ),
      panel(
        "daily",
        h("p", null, t("about_daily")),
        buttons(button("play_daily", playDaily), button("leaderboard", showBoard)),
      ),
    ),
  );
}
