"""The `mtriage` command. Workers import this module again, so it imports nothing at the top."""


def main() -> None:
    from mtriage.cli.app import main

    main()


if __name__ == "__main__":
    main()
