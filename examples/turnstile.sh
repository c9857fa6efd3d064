#!/bin/sh
# A program that knows nothing of histree: a line in, a line out.
#
#   histree explore --lines --actions coin,push -- sh examples/turnstile.sh
paid=no
while read -r action; do
    case "$action,$paid" in
        coin,no) paid=yes; echo thanks ;;
        coin,yes) echo refund ;;
        push,yes) paid=no; echo through ;;
        *) echo blocked ;;
    esac
done
