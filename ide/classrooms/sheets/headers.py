"""What a column's header says that it holds, in the languages that schools export in."""

import re
import unicodedata

from ide.classrooms.sheets.table import Rows, cell

FIELDS = ("name", "first_name", "last_name", "username", "email", "student_id")
_SEARCHED_ROWS = 30

# Each field's spellings in ranks: of two columns for one field, the earlier rank is taken.
_SPELLINGS = {
    "name": (
        "full name, student name, name of student, student full name, pupil name, learner name,"
        "first name/last name, first name/surname, first and last name, name and surname,"
        "last name first name, last first, nom complet, nom et prénom, nom prénom, prénom nom,"
        "nombre completo, nombre y apellidos, apellidos y nombre, nome completo, nome e cognome,"
        "vollständiger name, vorname/nachname, name vorname, volledige naam, imię i nazwisko,"
        "ad soyad, adi soyadi, фио, 氏名, 姓名, 성명, họ và tên",
        "name, names, nom, nombre, nombres, nome, naam, namn, navn, nimi, név, nama, 名前, 이름",
        "student, students, pupil, pupils, learner, participant, display name, étudiant, élève,"
        "estudiante, alumno, alumna, aluno, estudante, studente, schüler, schüler/in, teilnehmer,"
        "leerling, elev, uczeń, öğrenci, студент, ученик, 学生",
    ),
    "first_name": (
        "first name, first names, given name, given names, forename, forenames, first, fname,"
        "student first name, vorname, prénom, primeiro nome, nome próprio, voornaam, förnamn,"
        "fornavn, etunimi, imię, křestní jméno, jméno, keresztnév, prenume, ad, adi, nama depan,"
        "имя, ім'я, όνομα, 名, 名字, שם פרטי, الاسم الأول",
    ),
    "last_name": (
        "last name, surname, family name, last, lname, student last name, nachname, familienname,"
        "nom de famille, apellido, apellidos, apellido(s), sobrenome, apelido, último nome,"
        "cognome, cognoms, achternaam, efternamn, etternavn, efternavn, sukunimi, nazwisko,"
        "příjmení, vezetéknév, nume, soyad, soyadi, nama belakang, nama akhir, фамилия, прізвище,"
        "επώνυμο, επίθετο, 姓, 姓氏, 성, שם משפחה, الاسم الأخير, اسم العائلة",
    ),
    "username": (
        "username, sis login id, login id, login, login name, netid, anmeldename, benutzername,"
        "nom d'utilisateur, nombre de usuario, nome de usuário, nome de utilizador, nome utente,"
        "identificação de usuário, gebruikersnaam, användarnamn, brukernavn, brugernavn,"
        "käyttäjätunnus, nazwa użytkownika, uživatelské jméno, kullanici adi, логин,"
        "имя пользователя, ユーザ名, ユーザー名, 用户名",
        "user, user id, account, usuario, identifiant",
    ),
    "email": (
        "email, emails, email address, email addresses, student email, student email address,"
        "school email, mail, e-mail-adresse, adresse de courriel, courriel, adresse e-mail,"
        "adresse mail, dirección de correo, dirección de correo electrónico, correo, dirección"
        "email, correo electrónico, endereço de email, indirizzo email, e-mailadres, e-postadress,"
        "e-postadresse, e-post, mailadresse, sähköpostiosoite, sähköposti, adres e-mail,"
        "e-mailová adresa, e-posta, e-posta adresi, адрес электронной почты, электронная почта,"
        "електронна пошта, メールアドレス, 电子邮件地址, 电子邮件, 邮箱, 電子郵件,"
        "이메일 주소, 이메일",
    ),
    "student_id": (
        "student id, student number, student no, student id number, id number, sis user id, sis id,"
        "org defined id, matriculation number, roll number, roll no, id-nummer, matrikelnummer,"
        "numéro d'identification, numéro étudiant, numéro d'étudiant, matricule, número de id,"
        "número de identificação, matrícula, matricola, codice identificativo, studentnummer,"
        "tunnistenumero, opiskelijanumero, numer id, numer indeksu, öğrenci no, kimlik numarasi,"
        "индивидуальный номер, idナンバー, idナンバ, 学籍番号, 学号, 學號, 학번",
        "id, sid",
    ),
}
# People's names too, so that with no other header beside them they are not one.
_ALSO_NAMES = {"ad", "adi", "sid"}
_ADDRESS = re.compile(r"[^\s@<>,;:\"()\[\]\\]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")


def key(header: str) -> str:
    """Its letters and digits, without case or accents."""
    plain = unicodedata.normalize("NFKD", header[:300].upper().casefold())
    return "".join(filter(str.isalnum, plain))


_MEANINGS = {
    key(spelling): (name, rank)
    for name, ranks in _SPELLINGS.items()
    for rank, spellings in enumerate(ranks)
    for spelling in spellings.split(",")
}


def meaning(header: str) -> tuple[str, int] | None:
    """The field and the rank of this spelling."""
    if not header or len(header) > 60 or "@" in header:
        return None
    return _MEANINGS.get(key(header)) or _MEANINGS.get(key(header.partition(" (")[0]))


def is_address(value: str) -> bool:
    return len(value) <= 254 and _ADDRESS.fullmatch(value) is not None


def find(rows: Rows) -> tuple[int | None, int]:
    """The header's row, and the number of fields that it names."""
    filled = [(index, row) for index, row in enumerate(rows) if any(row)][:_SEARCHED_ROWS]
    best, most, may_be_title, has_begun = None, 0, False, False
    for index, row in filled:
        if any(map(is_address, row)):
            if most > 1:
                break
            has_begun = True  # Or else it is a title, with the teacher's address.
            continue
        named = {column: found[0] for column, value in enumerate(row) if (found := meaning(value))}
        known, width = len({*named.values()}), sum(map(bool, row))
        if known == 1:
            column = min(named)
            # A column of roles says "Student" in most rows.
            repeats = sum(cell(other, column) == row[column] for _, other in filled)
            is_role = width > 1 and repeats > max(1, len(filled) // 2)
            if has_begun or is_role or key(row[column]) in _ALSO_NAMES:
                continue
        # A title such as "Students" reads as a header too, but the real one is wider or comes next.
        if known > most or (known == most == 1 and may_be_title and width > 1):
            best, most, may_be_title = index, known, width == 1
        elif known == 1 and may_be_title and not any(map(any, rows[(best or 0) + 1 : index])):
            best = index
    return best, most


def system(header: list[str]) -> str | None:
    """The learning system that writes such a header, where the header alone tells."""
    keys = [key(value) for value in header]
    fields = [found[0] if (found := meaning(value)) else "" for value in header]
    has_items = "currentscore" in keys or any(re.search(r"\(\d+\)$", v[-30:]) for v in header)
    if {"sisloginid", "sisuserid"} & {*keys} or (has_items and {"student", "id"} <= {*keys}):
        return "canvas"
    if {"orgdefinedid", "endoflineindicator"} & {*keys}:
        return "brightspace"
    if {"lastaccess", "availability"} <= {*keys} or any(
        re.search(r"\] ?\|\d+$", value[-30:]) for value in header
    ):
        return "blackboard"
    if fields[:4] == ["last_name", "first_name", "username", "student_id"]:
        return "blackboard"
    is_split = "last_name" in fields or "first_name" in fields
    if is_split and "email" in fields and _MOODLE_IDS & {*keys}:
        return "moodle"
    return None


_MOODLE_IDS = {
    key(spelling)
    for spelling in (
        *("id number", "id-nummer", "numéro d'identification", "número de id", "numer id"),
        *("número de identificação", "codice identificativo", "tunnistenumero", "idナンバ"),
        "индивидуальный номер",
    )
}
