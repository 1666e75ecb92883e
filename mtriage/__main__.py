"""The `mtriage` command."""


def main() -> None:
    from mtriage.cli.app import main

    main()


if __name__ == "__main__":
    main()
