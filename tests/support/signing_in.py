"""The ways in to a course, and whether one worked."""

from tests.support.classroom import soup

EMAIL = "a@example.edu"
PASSWORD = "a long password"


def join(browser, contest, **fields):
    usual = {"code": contest.course.class_code, "name": "A Student", "password": PASSWORD}
    return browser.post(f"{contest.url}/join", **usual | {"email": EMAIL} | fields)


def joined(contest, **fields):
    browser = contest.room.visitor()
    assert join(browser, contest, **fields).status_code == 200
    return browser


def try_password(browser, password=PASSWORD, email=EMAIL, follow=True):
    return browser.post("/sign-in", follow, email=email, password=password)


def is_in(browser, contest):
    return browser.get(f"{contest.url}/data/X_test.npy").status_code == 200


def make_token(browser, contest):
    return soup(browser.post(f"{contest.url}/tokens")).select_one("#token").text


def token_works(token, contest):
    headers = {"Authorization": f"Bearer {token}"}
    return (
        contest.room.visitor().get(f"{contest.api}/submissions", headers=headers).status_code == 200
    )
