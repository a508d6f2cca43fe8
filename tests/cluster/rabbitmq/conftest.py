from __future__ import annotations

from tests.support.rabbitmq_fixtures import monitors, served, site

__all__ = ["monitors", "served", "site"]
