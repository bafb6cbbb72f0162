"""Runs under Home Assistant's own Python: its core and its MQTT integration, and nothing else.

Each line in is a request in JSON, and each line out its answer.
"""

import asyncio
import json
import logging
import sys
from contextlib import suppress

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.helpers import device_registry


async def start(folder):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    # MQTT wants the web server only for its forms. Without one, nothing listens or looks around.
    for name in ("http", "file_upload"):
        hass.config.components.add(name)
    await hass.async_start()
    return hass


async def answer(hass, request):
    match request:
        case ["connect", form]:
            flows = hass.config_entries.flow
            step = await flows.async_init("mqtt", context={"source": "user"})
            step = await flows.async_configure(step["flow_id"], form)
            return step.get("errors") or step["type"]
        case ["states"]:
            states = hass.states.async_all()
            return {each.entity_id: {"state": each.state, **each.attributes} for each in states}
        case ["devices"]:
            (entry,) = hass.config_entries.async_entries("mqtt")
            registry = device_registry.async_get(hass)
            found = device_registry.async_entries_for_config_entry(registry, entry.entry_id)
            return [device.name for device in found]
        case ["call", domain, service, entity]:
            return await hass.services.async_call(domain, service, {"entity_id": entity}, True)


async def main():
    logging.basicConfig(level=logging.WARNING)
    hass = await start(sys.argv[1])
    with suppress(EOFError):
        while request := json.loads(await asyncio.to_thread(input)):
            print(json.dumps(await answer(hass, request)), flush=True)
    await hass.async_stop()


asyncio.run(main())
