"""What the passing of time brings about, apart from the moves at a table."""

import asyncio

from scopa_table.play.clock import now, utc_day
from scopa_table.play.limits import log_failure
from scopa_table.web.hall import Hall
from scopa_table.web.seating import bring_strangers_together

_ROUND_SECONDS = 1
_FORGETTING_SECONDS = 60
_HOUR_SECONDS = 3600


class Caretaker:
    """Closes idle tables, joins waiting strangers, deletes old matches, and begins a new day."""

    def __init__(self, hall: Hall) -> None:
        self._hall, self._day = hall, utc_day()
        self._forgot = self._hour_began = now()

    async def work(self) -> None:
        while True:
            await asyncio.sleep(_ROUND_SECONDS)
            try:
                self.do_round()
            except Exception as error:
                log_failure("look after the tables", error)
                await asyncio.sleep(_FORGETTING_SECONDS)

    def do_round(self) -> None:
        hall = self._hall
        oldest = now() - hall.limits.idle
        for room in [room for room in hall.rooms.values() if room.changed < oldest]:
            hall.close(room, room.table)
        bring_strangers_together(hall)
        if now() > self._forgot + _FORGETTING_SECONDS:
            hall.store.forget_old_matches(hall.limits)
            self._forgot = now()
        if now() > self._hour_began + _HOUR_SECONDS:
            hall.opened_this_hour.clear()
            self._hour_began = now()
        if self._day != utc_day():
            self._day = utc_day()
            for browser in hall.audience.clients:
                hall.show_menu(browser)
