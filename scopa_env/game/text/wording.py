"""Every sentence that a language model is shown, in English and in Italian.

This is version 1, and must not change: a model's score holds for these very words. No sentence
names a card by its code, so every code in a prompt is a card that the seat has seen.
"""

LANGUAGES = ("en", "it")

# Each entry has its English text, and then its Italian one.
SENTENCES = {
    # The rules.
    "opening": (
        "You are playing {game}, an Italian card game.\n\nRules",
        "Stai giocando a {game}.\n\nRegole",
    ),
    "cards": (
        "A card is written as its rank, from 1 to 10, and its suit's letter: D coins, C cups, "
        "S swords, B batons.",
        "Una carta si scrive con il suo valore, da 1 a 10, e la lettera del seme: D denari, "
        "C coppe, S spade, B bastoni.",
    ),
    "full_pack": ("The pack has 40 cards.", "Il mazzo ha 40 carte."),
    "small_pack": (
        "The pack has only {size} cards, of these ranks: {ranks}.",
        "Il mazzo ha solo {size} carte, di questi valori: {ranks}.",
    ),
    "suits": ("coins cups swords batons", "denari coppe spade bastoni"),
    "two_seats": ("You play against one opponent.", "Giochi contro un avversario."),
    "four_seats": (
        "You and a partner play against two opponents. After you come the next opponent, your "
        "partner and the previous opponent. Partners pool what they take, and may not talk.",
        "Tu e il tuo compagno giocate contro due avversari. Dopo di te giocano l'avversario "
        "successivo, il compagno e l'avversario precedente. I compagni uniscono le prese e non "
        "possono parlare.",
    ),
    "dealing": (
        "Cards dealt: {hand} to each player, and {table} face up on the table.",
        "Carte distribuite: {hand} a ogni giocatore e {table} scoperte in tavola.",
    ),
    "rounds": (
        "Whenever all hands are empty, new ones are dealt, while the pack can fill them.",
        "Quando tutti restano senza carte se ne danno altre, finché il mazzo basta per tutti.",
    ),
    "never_dealt": (
        "Cards that are never dealt, and stay face down: {count}.",
        "Carte che non vengono mai distribuite e restano coperte: {count}.",
    ),
    "redeal_kings": (
        "A deal never starts with three or four cards of rank 10 on the table.",
        "Una smazzata non comincia mai con tre o quattro carte di valore 10 in tavola.",
    ),
    "capture": (
        "On your turn, play one card. It takes one table card of the same rank. If there is none, "
        "it takes table cards whose ranks add up to its own.",
        "Al tuo turno giochi una carta, che prende una carta in tavola dello stesso valore. Se non "
        "ce n'è, prende più carte la cui somma è il suo valore.",
    ),
    "quindici": (
        "On your turn, play one card. It takes table cards whose ranks add up to 15 with its own.",
        "Al tuo turno giochi una carta, che prende le carte in tavola con cui la somma fa 15.",
    ),
    "fewest_cards": (
        "Among sums, only those with the fewest cards may be taken.",
        "Tra le somme si possono prendere solo quelle con meno carte.",
    ),
    "asso_piglia_tutto": (
        "A card of rank 1 takes the whole table, unless another of rank 1 lies there.",
        "Un asso prende tutte le carte in tavola, a meno che lì non ci sia un altro asso.",
    ),
    "must_take": (
        "A card that can take must take. Any other stays on the table.",
        "Una carta che può prendere deve prendere. Altrimenti resta in tavola.",
    ),
    "scopa": (
        "Taking every card on the table is a scopa, worth 1 point, except with the deal's last "
        "card.",
        "Prendere tutte le carte in tavola è una scopa e vale 1 punto, tranne che con l'ultima "
        "carta della smazzata.",
    ),
    "last_card_scopa": (
        "Taking every card on the table is a scopa, worth 1 point, even with the deal's last card.",
        "Prendere tutte le carte in tavola è una scopa e vale 1 punto, anche con l'ultima carta "
        "della smazzata.",
    ),
    "asso_scopa": (
        "That holds for a card of rank 1 too.",
        "Vale anche per l'asso.",
    ),
    "no_asso_scopa": (
        "A card of rank 1 makes a scopa only by taking a lone card of rank 1.",
        "L'asso fa scopa solo se prende un asso rimasto da solo in tavola.",
    ),
    "leftovers": (
        "After the last card, the side that took last gets what is left on the table. If nobody "
        "took, the side that played last does.",
        "Dopo l'ultima carta, ciò che resta in tavola va a chi ha fatto l'ultima presa o, se "
        "nessuno ha preso, a chi ha giocato per ultimo.",
    ),
    "points": (
        "Each deal pays 1 point each for most cards, most coins, the coin of rank 7 and the higher "
        "primiera. A tie pays nobody.",
        "Ogni smazzata dà 1 punto per il maggior numero di carte, 1 per il maggior numero di "
        "denari, 1 per il settebello (il denaro di valore 7) e 1 per la primiera più alta. "
        "In caso di parità il punto non si assegna.",
    ),
    "primiera": (
        "The primiera adds up a side's best card in each suit, by rank: {values}.",
        "La primiera somma la carta migliore di ogni seme, secondo il valore: {values}.",
    ),
    "whole_primiera": (
        "A side that lacks a suit has no primiera.",
        "Chi non ha tutti i semi non ha primiera.",
    ),
    "partial_primiera": ("A missing suit counts 0.", "Un seme mancante conta 0."),
    "napola": (
        "The coins of rank 1, 2 and 3 together pay 3 points, and each further coin in unbroken "
        "order 1 more.",
        "I denari di valore 1, 2 e 3 insieme danno 3 punti, più 1 per ogni altro denaro in "
        "sequenza.",
    ),
    "re_bello": ("The coin of rank 10 pays 1 point.", "Il denaro di valore 10 dà 1 punto."),
    "deal": (
        "Your aim is to outscore the other side in this deal, by as much as you can.",
        "Il tuo scopo è battere gli avversari in questa smazzata, con il maggior distacco.",
    ),
    "match": (
        "Your aim is to win the match. It ends after a deal that leaves one side ahead with "
        "{target} points or more.",
        "Il tuo scopo è vincere la partita, che finisce quando dopo una smazzata qualcuno è in "
        "testa con almeno {target} punti.",
    ),
    # The position.
    "position": ("Position", "Situazione"),
    "two_names": ("you,opponent", "tu,avversario"),
    "four_names": (
        "you,next opponent,partner,previous opponent",
        "tu,avversario successivo,compagno,avversario precedente",
    ),
    "none": ("none", "nessuna"),
    "takes": ("takes", "prende"),
    "score": (
        "Points from finished deals: your side {0}, the other side {1}",
        "Punti delle smazzate concluse: la tua parte {0}, gli avversari {1}",
    ),
    "leader": ("First to play in this deal: {0}", "Primo di mano in questa smazzata: {0}"),
    "plays": ("Plays, the latest last: {0}", "Giocate, dalla meno recente: {0}"),
    "own_pile": ("Taken by your side: {0}", "Prese della tua parte: {0}"),
    "other_pile": ("Taken by the other side: {0}", "Prese degli avversari: {0}"),
    "scope": (
        "Scope made: your side {0}, the other side {1}",
        "Scope fatte: la tua parte {0}, gli avversari {1}",
    ),
    "last_taker": ("Took last: {0}", "Ultima presa: {0}"),
    "hidden": ("Hidden cards: {0}, pack {1}", "Carte coperte: {0}, mazzo {1}"),
    "table": ("Table: {0}", "In tavola: {0}"),
    "hand": ("Your hand: {0}", "La tua mano: {0}"),
    "moves": ("Legal moves", "Mosse possibili"),
    "request": (
        'Choose a move. End your reply with "Move:" and the move\'s number.',
        'Scegli una mossa. Concludi la risposta con "Mossa:" e il numero della mossa.',
    ),
    "waiting": ("It is not your turn.", "Non è il tuo turno."),
    "over": ("The deal is over.", "La smazzata è finita."),
    # Why a reply was refused.
    "again": (
        "Your last reply was refused. {reason}",
        "La tua ultima risposta è stata rifiutata. {reason}",
    ),
    "no_text": (
        'The reply is not text. Write even a number in quotes, as in "1".',
        'La risposta non è un testo. Anche un numero va tra virgolette, come "1".',
    ),
    "too_long": (
        "The reply is longer than the limit of {0} characters.",
        "La risposta supera il limite di {0} caratteri.",
    ),
    "unfinished": (
        "The reply ends before its reasoning does.",
        "La risposta si interrompe durante il ragionamento.",
    ),
    "no_move": ("The reply does not choose a move.", "La risposta non sceglie una mossa."),
    "several": ("The reply names more than one move.", "La risposta indica più di una mossa."),
    "no_number": (
        "No move has that number: they go from 1 to {0}.",
        "Nessuna mossa ha quel numero: vanno da 1 a {0}.",
    ),
    "not_held": ("{0} is not a card that you can play.", "{0} non è una carta che puoi giocare."),
    "no_capture": ("{0} cannot make that capture.", "{0} non può fare quella presa."),
    "which_capture": (
        "{0} can take in more than one way, and the reply does not say which.",
        "{0} può prendere in più modi, e la risposta non dice quale.",
    ),
}


def sentences_in(language: str) -> dict[str, str]:
    """Each sentence in one of `LANGUAGES`."""
    return {key: texts[LANGUAGES.index(language)] for key, texts in SENTENCES.items()}
