"""The site for any WSGI server, as in `gunicorn --threads 16 wsgi:app`."""

from leaderboard.web import create_app

app = application = create_app()
